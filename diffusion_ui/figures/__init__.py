"""Figures: an experiment in, a Plotly figure (as a plain dict) out. Nothing here uses Streamlit."""
