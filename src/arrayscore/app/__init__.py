"""The app: local web pages over a study, of which the review desk is one."""
