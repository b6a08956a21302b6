"""Evasive maneuvers: an aircraft must outlast a missile, after Grefenstette."""
