"""What happens once the server has its port."""

import os
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from streamlit.web.server.server_util import get_url

BROWSER_VARIABLE = "DENOISE_LAB_OPEN_BROWSER"


@asynccontextmanager
async def announce(app: object) -> AsyncIterator[None]:
    """Print the address, and open it if asked. Streamlit opens no browser for an `st.App`, and
    its own greeting is off, as it comes with adverts."""
    host = st.get_option("server.address")
    url = get_url(st.get_option("browser.serverAddress") if host in ("0.0.0.0", "::") else host)
    print(f"Denoise Lab is at {url}. Press Ctrl+C to stop it.", flush=True)
    if os.environ.get(BROWSER_VARIABLE) == "1":  # in a thread, as the call may wait for the browser
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    yield
