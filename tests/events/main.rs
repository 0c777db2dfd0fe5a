//! The derive, the decoder and the encoder, through the public API.

mod hygiene;
