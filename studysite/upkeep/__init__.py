"""Correcting mistakes: renaming, retiring and deleting sets, photos, methods and studies."""
