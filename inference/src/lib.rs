//! The encoder, its training and the predictors built on it.
