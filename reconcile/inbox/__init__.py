"""The inbox: filing items, answering them, and describing them."""
