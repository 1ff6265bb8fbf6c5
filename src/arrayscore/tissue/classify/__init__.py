"""What kind of tissue a spot holds."""
