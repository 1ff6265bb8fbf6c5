"""The review desk: a local web app over a study."""
