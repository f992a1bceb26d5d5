//! Secateur's screens: state and keys in, cells and intents out.
