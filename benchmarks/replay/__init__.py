"""Replays recorded tasks through the operator's sizing code and through two common policies."""
