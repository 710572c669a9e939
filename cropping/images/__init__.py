"""What the photo loader knows of file formats, of their tags, and of memory."""
