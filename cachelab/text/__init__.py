"""Cleaning names, and writing rates, money and spans."""
