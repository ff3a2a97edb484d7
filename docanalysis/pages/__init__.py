"""From files to grey rasters."""
