from byear.cli import main

main()
