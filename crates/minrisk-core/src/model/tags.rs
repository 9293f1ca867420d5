//! How well each of several tags is found.

use minrisk_kernels::parallel::each;

use crate::{
    data::Target,
    decide::TAG_THRESHOLD,
    risk::{Ranked, Ranking, Units},
};

/// How one tag fared. A row is given each tag whose probability is above a half.
///
/// ```
/// use minrisk::{Data, Matrix, Search};
///
/// let x: Vec<f64> = (0..100).map(|row| f64::from(row * 37 % 100)).collect();
/// let tags: Vec<f64> = x.iter().flat_map(|&x| [x > 30.0, x > 60.0].map(f64::from)).collect();
/// let search = Search::new().tags(vec!["warm".into(), "hot".into()]);
/// let model = search.run(&Data::numbers(Matrix::by_rows(&x, 1)?, tags)?)?;
/// assert_eq!(model.predict(&Matrix::by_rows(&[45.0], 1)?)?.numbers(), [1.0, 0.0]);
/// assert!(model.assessment().unwrap().tags.as_ref().unwrap()[1].recall.unwrap() > 0.9);
/// # Ok::<(), minrisk::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TagFigures {
    /// The tag.
    pub tag: String,
    /// The share of the rows that have it.
    pub share: f64,
    /// The share of those that were given it, if there are any.
    pub recall: Option<f64>,
    /// The share of the rows that were given it and have it, if there are any.
    pub precision: Option<f64>,
    /// How its probability orders the rows, if some have it and some do not.
    pub ranking: Option<Ranking>,
}

/// From each row's probability of each tag. Units count as fewer by the factor `dependence`.
pub fn tag_figures(tags: &[String], p: &[f64], target: &Target, units: &Units, dependence: f64) -> Vec<TagFigures> {
    each(tags.len(), |k| {
        let scores: Vec<f64> = p[k..].iter().step_by(tags.len()).copied().collect();
        let has: Vec<bool> = target.output(k).iter().map(|&y| y == 1.0).collect();
        let share_of = |counts: &dyn Fn(bool, bool) -> bool| {
            units.mean(
                &has.iter()
                    .zip(&scores)
                    .map(|(&has, &p)| f64::from(counts(has, p > TAG_THRESHOLD)))
                    .collect::<Vec<_>>(),
            )
        };
        let (share, given, found) =
            (share_of(&|has, _| has), share_of(&|_, given| given), share_of(&|has, given| has && given));
        TagFigures {
            tag: tags[k].clone(),
            share,
            recall: (share > 0.0).then(|| found / share),
            precision: (given > 0.0).then(|| found / given),
            ranking: Ranked::new(&scores, &has, units).map(|ranked| ranked.figures(&tags[k], dependence)),
        }
    })
}
