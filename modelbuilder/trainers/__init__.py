"""The trainers: a light spec and a heavy back end each."""
