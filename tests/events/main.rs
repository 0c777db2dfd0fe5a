//! The derive, the decoder and the encoder, through the public API.

mod attributes;
mod bounds;
mod envelopes;
mod evolution;
mod folds;
mod hygiene;
mod immutable;
mod projections;
mod properties;
mod reading;
mod six_versions;
mod text;
mod writing;
