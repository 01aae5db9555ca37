//! Which grams an entry must have in order to match.

use std::collections::BTreeSet;

use super::grams::{Gram, grams};
use crate::query::Query;

/// More grams of one word rule out few more entries, and each costs a row of every segment.
const GRAMS_OF_A_WORD: usize = 8;

#[derive(Clone, Debug)]
pub enum Plan {
    Has(Gram),
    All(Vec<Plan>),
    Any(Vec<Plan>),
}

impl Plan {
    /// The plan for entries that meet all of these. `None` if the index can rule nothing out.
    pub fn of_all(queries: &[Query]) -> Option<Plan> {
        Plan::all(queries.iter().filter_map(Plan::of).collect())
    }

    fn all(plans: Vec<Plan>) -> Option<Plan> {
        (!plans.is_empty()).then_some(Plan::All(plans))
    }

    fn of(query: &Query) -> Option<Plan> {
        match query {
            Query::Contains(_, text) => {
                let grams: Vec<Gram> = grams(text).collect();
                let step = grams.len().div_ceil(GRAMS_OF_A_WORD).max(1);
                Plan::all(grams.into_iter().step_by(step).map(Plan::Has).collect())
            }
            Query::Matches(..) | Query::Not(_) => None,
            Query::All(all) => Plan::of_all(all),
            Query::Any(any) => any.iter().map(Plan::of).collect::<Option<_>>().map(Plan::Any),
        }
    }

    /// The grams that it asks about.
    pub fn grams(&self) -> BTreeSet<Gram> {
        match self {
            Plan::Has(gram) => BTreeSet::from([*gram]),
            Plan::All(plans) | Plan::Any(plans) => plans.iter().flat_map(Plan::grams).collect(),
        }
    }

    /// The places in a segment of the entries that may match, ascending. `places_of` gives those that have a gram.
    pub fn candidates(&self, places_of: &dyn Fn(Gram) -> Vec<u16>) -> Vec<u16> {
        match self {
            Plan::Has(gram) => places_of(*gram),
            Plan::All(plans) => {
                let mut each = plans.iter().map(|plan| plan.candidates(places_of));
                let mut common = each.next().unwrap_or_default();
                while !common.is_empty()
                    && let Some(places) = each.next()
                {
                    common.retain(|place| places.binary_search(place).is_ok());
                }
                common
            }
            Plan::Any(plans) => {
                plans.iter().flat_map(|plan| plan.candidates(places_of)).collect::<BTreeSet<_>>().into_iter().collect()
            }
        }
    }
}
