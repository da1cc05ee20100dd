"""Turns raw key and pointer logs into clean tables, by stated rules that count what they change."""
