"""Video and pictures on disk: segments of live video, stills, playable copies and downloads."""
