"""What the commands share: parsing, output and text for people."""
