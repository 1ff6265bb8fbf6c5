"""One number for each sample: a risk from follow-up, or a measured value."""
