//! Games of chance and best scores: exact values, search and learned players.
