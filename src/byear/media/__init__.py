"""Sound, notes and pitch from files and devices, and back. Errors give the cause; callers name the file."""
