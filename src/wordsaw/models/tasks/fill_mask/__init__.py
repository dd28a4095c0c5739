"""Predicts the tokens under masks."""
