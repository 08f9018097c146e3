//! Everything that a run needs to stop and carry on later, as if it had never stopped.

use std::path::Path;

use ndgrad::checkpoint::{self, Loader, Saver};
use ndgrad::prelude::*;

use super::common::Stop;
use super::model::Gpt;
use super::vocabulary::Vocabulary;

/// The name under which a checkpoint holds its count of steps.
const STEPS_KEY: &str = "steps";

/// A model, part of the way through its training.
pub struct Training {
    /// The network.
    pub model: Gpt,
    /// The characters that it knows.
    pub vocabulary: Vocabulary,
    /// It holds running means of the gradients, which take many steps to build up.
    pub optimizer: AdamW,
    /// Draws the batches. Started afresh, it would draw those that the model has already seen.
    pub rng: Rng,
    /// The steps taken so far, which give the place in the schedule.
    pub steps: usize,
}

impl Training {
    /// Starts from random weights.
    pub fn new(vocabulary: Vocabulary, seed: u64) -> Self {
        let mut rng = Rng::new(seed);
        let model = Gpt::new(vocabulary.size(), &mut rng);
        let optimizer = AdamW::new(model.parameters(), 1e-3)
            .betas(0.9, 0.99)
            .weight_decay(0.1)
            .decay_only(|_name, value| value.ndim() >= 2);
        Self { model, vocabulary, optimizer, rng, steps: 0 }
    }

    /// Writes a checkpoint.
    pub fn save(&self, path: &Path) -> Result<(), Stop> {
        let saver = Saver::new(self.model.parameters())
            .optimizer(&self.optimizer)
            .generator(&self.rng)
            .metadata(STEPS_KEY, self.steps)
            .metadata(Vocabulary::KEY, self.vocabulary.characters())
            .metadata(Vocabulary::CRLF_KEY, self.vocabulary.keeps_crlf);
        Ok(saver.save(path)?)
    }

    /// Reads a checkpoint. One with no count of steps, as ndgrad 0.1.0 wrote, has only the weights.
    pub fn load(&mut self, path: &Path) -> Result<(), Stop> {
        let mut loader = Loader::new(self.model.parameters());
        if let Some(steps) = checkpoint::metadata(path)?.get(STEPS_KEY) {
            let steps = steps.parse::<u32>();
            self.steps =
                steps.map_err(|_| Stop::file(path, "its count of steps is corrupt"))? as usize;
            loader = loader.optimizer(&self.optimizer).generator(&mut self.rng);
        }
        Ok(loader.load(path)?)
    }
}
