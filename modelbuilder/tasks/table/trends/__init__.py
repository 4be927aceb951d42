"""Carries a label's trend on past the last training day, which trees and networks cannot do.

The label's level is followed through time and taken out, trainers fit what remains, and the graph puts it back.
"""
