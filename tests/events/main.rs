//! The derive, the decoder and the encoder, through the public API.

mod attributes;
mod bounds;
mod envelopes;
mod evolution;
mod folds;
mod hygiene;
mod immutable;
mod nested;
mod projections;
mod properties;
mod reading;
mod six_versions;
mod tags;
mod text;
mod writing;
