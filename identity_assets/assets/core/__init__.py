"""Raw events, the identity mapping and stitched events, each kept by day."""
