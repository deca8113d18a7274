"""The app around the core: figures, controls, links, exports, lessons and the command line."""
