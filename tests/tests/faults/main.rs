//! Nothing is lost and nothing is stored twice, whatever breaks.

mod commits;
mod full_disk;
mod killers;
mod machines;
mod outages;
mod replay;
mod rig;
mod seeded;
