//! Boards as text and SVG, and the HTML page.
