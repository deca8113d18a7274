"""AppTest runs a script, not an st.App."""

from app import main

main()
