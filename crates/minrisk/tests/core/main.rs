//! The core's tests, in one binary so that it is linked once.

mod amounts;
mod conformance;
mod coverage;
mod decisions;
mod dependence;
mod drift;
mod explanations;
mod features;
mod hard_cases;
mod instruction_sets;
mod model_file;
mod monotone;
mod neighbors;
mod network;
mod one_row;
mod optimality;
mod partitions;
mod published;
mod race;
mod rankings;
mod sample;
mod search;
mod support;
mod textbook;
mod trees;
