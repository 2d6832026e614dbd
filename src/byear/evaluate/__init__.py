"""Scores searches on the user's own data. Read a `truth`, then `compare` methods on it.

A `rank` counts from 1. A `question` is a query with its right answers. Every measure runs from 0 to 1, is
taken for each question, and is then averaged.
"""
