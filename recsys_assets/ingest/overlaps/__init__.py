"""Rows that stand in two files. They replace each other only on proof."""
