//! Where the centres start: one file for each [`Seeder`].

mod choice;
mod given;
mod kumar_kannan;
mod noise;
mod plus_plus;
mod random;
mod seeder;

pub use choice::seeder;
pub use noise::noise_may_hide_clusters;
pub use plus_plus::{Effort, TRIALS, plus_plus, plus_plus_rows};
pub use seeder::Seeder;
