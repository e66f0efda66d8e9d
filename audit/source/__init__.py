"""From files, frames or a server to one SQL relation that holds the columns an audit needs."""
