//! The only code that starts processes, opens sockets or reads shell files.
