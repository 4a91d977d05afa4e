"""How a review is put into words. Nothing here changes a record."""
