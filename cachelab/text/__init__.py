"""Cleaning labels, and writing rates, money and spans."""
