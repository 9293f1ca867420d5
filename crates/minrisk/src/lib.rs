//! Supervised learning as decision theory.
