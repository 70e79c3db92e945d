"""Deciding whether two questions ask the same, and are not merely similar (Berlin, Lisbon).

A miss only means that the wiki is searched as usual, so any uncertain case counts as different.
"""
