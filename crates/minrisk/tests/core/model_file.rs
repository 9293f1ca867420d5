//! A model file holds the whole model, and nothing that is wrong with one can do harm.

use std::{fs, panic::catch_unwind};

use minrisk::{Column, Costs, Data, Error, Learner, Loss, Matrix, Model, Search};
use serde_json::{Value, json};

use crate::{
    conformance::cases,
    sample::{Kind, Layout, Sample, laid_out},
    support::{Random, answers, assert_close, assert_refused, bits, classes, matrix, numbers},
};

/// A file's header and arrays, read and written as `docs/model-file.md` says.
#[derive(Clone)]
struct Parts {
    header: Value,
    arrays: Vec<u8>,
}

impl Parts {
    fn of(model: &Model) -> Self {
        let bytes = model.to_bytes();
        let size = u64::from_le_bytes(bytes[12..20].try_into().unwrap()) as usize;
        let (header, arrays) = bytes[28..bytes.len() - 4].split_at(size);
        Self { header: serde_json::from_slice(header).unwrap(), arrays: arrays.to_vec() }
    }

    fn load(&self) -> Result<Model, Error> {
        let header = serde_json::to_vec(&self.header).unwrap();
        let sizes = [header.len(), self.arrays.len()].map(|size| (size as u64).to_le_bytes()).concat();
        let bytes = [b"\x89minrisk\x01\0\0\0", &sizes[..], &header, &self.arrays].concat();
        Model::from_bytes(&[&bytes[..], &crc32fast::hash(&bytes).to_le_bytes()].concat())
    }

    fn floats(&mut self, values: &[f64]) -> Value {
        self.arrays.extend(values.iter().flat_map(|value| value.to_le_bytes()));
        json!({"at": self.arrays.len() - 8 * values.len(), "count": values.len()})
    }

    fn integers(&mut self, values: &[u32]) -> Value {
        self.arrays.extend(values.iter().flat_map(|value| value.to_le_bytes()));
        json!({"at": self.arrays.len() - 4 * values.len(), "count": values.len()})
    }

    fn grid(&mut self, values: &[f64], columns: usize) -> Value {
        json!({"columns": columns, "values": self.floats(values)})
    }
}

fn line() -> Model {
    Learner::least_squares().fit(&numbers(&[1.0, 2.0, 3.0], &[2.0, 4.0, 6.0])).unwrap()
}

fn reloaded(model: &Model) -> Model {
    Model::from_bytes(&model.to_bytes()).unwrap()
}

#[track_caller]
fn assert_format_error(result: Result<Model, Error>, words: &str) {
    assert!(matches!(&result, Err(Error::Format(message)) if message.contains(words)), "{result:?}");
}

/// Everything that a model can be asked. What it refuses is `None`.
fn everything(model: &Model, x: &Matrix) -> String {
    let other_loss = if model.labels().is_empty() && !model.has_tags() { Loss::Pinball(0.8) } else { Loss::Log };
    let asked = [model.clone(), model.with_loss(other_loss).unwrap()].map(|model| {
        let found = model.predict(x).ok()?;
        let risk = match model.labels() {
            [] => Data::numbers(x.clone(), vec![1.0; x.rows() * model.targets().len()]),
            labels => Data::classes(x.clone(), &vec![&labels[0]; x.rows()]),
        };
        let risk = model.evaluate(&risk.unwrap()).ok();
        let (sets, intervals, warnings) = (found.sets(0.8).ok(), found.intervals(0.8).ok(), found.warnings());
        Some(format!(
            "{:?}",
            (found.labels(), found.numbers(), found.log_probabilities(), sets, intervals, warnings, risk)
        ))
    });
    let names = (model.name(), model.setting(), model.columns(), model.targets(), model.labels(), model.note("by"));
    format!("{:?}", (asked, names, model.loss(), model.assessment(), model.warnings(), model.coefficients()))
}

/// A mean of two members that has every kind of term, a kernel map and a varying noise, on a date and a category.
fn written_by_hand() -> Parts {
    let mut file = Parts::of(&line());
    let factor = |column: usize, part: &str, basis: Value| json!({"source": {"column": column, "part": {"type": part}}, "basis": basis});
    let term = |factors: &[&Value]| json!({"factors": factors, "scale": 1.0});
    let straight = factor(0, "whole", json!({"type": "line", "centre": 1.0, "fill": 4.0}));
    let hats = factor(0, "hour", json!({"type": "hats", "knots": file.floats(&[0.0, 24.0])}));
    let levels =
        json!({"type": "levels", "slots": file.integers(&[u32::MAX - 1, 0, u32::MAX]), "shares": file.floats(&[0.5])});
    let levels = factor(1, "whole", levels);
    let curve = json!({"type": "curve", "knots": file.floats(&[1.0, 5.0]), "values": file.floats(&[0.0, 2.0])});
    let terms = [
        term(&[&straight]),
        term(&[&hats, &levels]),
        term(&[&factor(0, "day-of-month", curve)]),
        term(&[&factor(0, "weekday", json!({"type": "values", "values": file.floats(&[5.0])}))]),
        term(&[&factor(0, "day-of-year", json!({"type": "missing"}))]),
        term(&[&factor(1, "whole", json!({"type": "table", "values": file.floats(&[6.0, 7.0, 8.0]), "width": 1}))]),
        term(&[&factor(1, "whole", json!({"type": "code", "slots": file.integers(&[1, 2, 0])}))]),
    ];
    let kernel = json!({"bandwidth": 0.5, "landmarks": file.grid(&[0.25], 1), "whitener": file.grid(&[2.0], 1)});
    let mut linear = |w: &[f64], link: &str| {
        let (centre, offsets) = (file.floats(&vec![0.0; w.len()]), file.floats(&[0.0]));
        json!({"type": "linear", "centre": centre, "w": file.grid(w, w.len()), "offsets": offsets, "link": {"type": link}})
    };
    let members = json!([
        {"share": 0.75, "features": {"type": "terms", "terms": terms, "spans": [], "kernel": null},
         "predictor": linear(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0], "identity"), "shift": 1.0, "calibration": null},
        {"share": 0.25, "features": {"type": "terms", "terms": [term(&[&straight])], "spans": [], "kernel": kernel},
         "predictor": linear(&[1.0], "identity"), "shift": 0.0, "calibration": null},
    ]);
    let scale = json!({"columns": 0, "features": {"type": "identity"}, "predictor": linear(&[0.01], "exp")});
    let noise = json!([{"scale": scale, "residuals": {"rows": 30, "values": file.floats(&[-1.0, 0.0, 2.0])}}]);
    let columns = json!([
        {"name": "day", "kind": {"type": "date"}},
        {"name": "plan", "kind": {"type": "category", "levels": ["free", "paid"]}},
    ]);
    let (ranges, fitted) = (file.floats(&[]), &mut file.header["fitted"]);
    fitted["standard_errors"] = Value::Null;
    (fitted["members"], fitted["noise"], fitted["columns"], fitted["ranges"]) = (members, noise, columns, ranges);
    // Terms that share a factor each read its arrays.
    file.arrays.extend([0; 64]);
    file
}

/// Models that a search chose, which have held-out scores and an assessment, with their rows.
fn searched() -> Vec<(Model, Matrix<'static>)> {
    let search = |kind: Kind| {
        let mut sample = Sample::new(kind, [240, 3], 1.0, 1);
        for (i, x) in sample.x.iter_mut().enumerate() {
            *x = vec![if i % 11 == 0 { f64::NAN } else { x[0] }, 19_000.0 + 90.0 * x[1], x[2].abs().round().min(2.0)];
        }
        let columns = [Column::number("size"), Column::date("day"), Column::category("plan", &["a", "b", "c"])];
        let model = Search::new().columns(columns.into()).run(&sample.data(Layout::Rows)).unwrap();
        (model.with_note("by", "a test"), laid_out(&sample.x[..12], Layout::Rows))
    };
    [Kind::Classes(2), Kind::Classes(3), Kind::Numbers(2)].map(search).into()
}

#[test]
fn a_file_written_by_hand_predicts_what_it_says() {
    // Saturday 3 January 1970 at 6 in the morning, on the paid plan.
    let (model, x) = (written_by_hand().load().unwrap(), matrix(&[2.25, 1.0], 2));
    let first = 1.25 + 2.0 * 0.75 + 3.0 * 0.25 + 4.0 * 1.0 + 5.0 * 1.0 + 6.0 * 0.0 + 7.0 * 7.0 + 8.0 * 2.0 - 1.0;
    let second = 2.0 * (1.0 + 2.0) * f64::exp(-2.0);
    assert_close(&answers(&model, &x), &[0.75 * first + 0.25 * second], 1e-14, "by hand");
    assert_eq!(everything(&reloaded(&model), &x), everything(&model, &x));
}

#[test]
fn all_that_a_search_found_is_kept() {
    for (model, x) in searched() {
        assert!(model.assessment().is_some() && model.predict(&x).is_ok());
        assert_eq!(everything(&reloaded(&model), &x), everything(&model, &x));
    }
}

#[test]
fn notes_warnings_and_a_changed_loss_and_priors_are_kept() {
    let (data, x) = (classes(&[1.0, 2.0, 3.0, 4.0], &[0, 0, 1, 1]), matrix(&[2.4, 2.5, 2.6], 1));
    let costs = Loss::Costs(Costs::new(&["1", "0"], &["0", "1", "ask"], &[9.0, 0.0, 0.1, 0.0, 1.0, 0.1]).unwrap());
    let model = Learner::logistic().fit(&data).unwrap().with_note("by", "a \"test\"\n\u{1F600}");
    let model = model.with_loss(costs).unwrap().with_priors(&[("0", 0.9)]).unwrap();
    assert!(!model.warnings().is_empty());
    assert_eq!(everything(&reloaded(&model), &x), everything(&model, &x));
}

#[test]
fn figures_that_json_has_no_numbers_for_are_kept() {
    let mut file = Parts::of(&searched()[0].0);
    file.header["fitted"]["assessment"]["risk"] = json!({"estimate": "NaN", "low": "-inf", "high": "inf"});
    let risk = reloaded(&file.load().unwrap()).assessment().unwrap().risk;
    assert!(risk.estimate.is_nan() && risk.low == f64::NEG_INFINITY && risk.high == f64::INFINITY);
}

#[test]
fn a_users_function_is_saved_as_its_costs_or_asked_for_again() {
    let cost = Loss::function(|y, action| if action < y { 5.0 * (y - action) } else { action - y });
    let [of_classes, of_numbers] = [Kind::Classes(3), Kind::Numbers(1)].map(|kind| Sample::new(kind, [90, 2], 1.0, 2));
    let x = laid_out(&of_classes.x, Layout::Rows);

    let model = Learner::lda().fit(&of_classes.data(Layout::Rows)).unwrap().with_loss(cost.clone()).unwrap();
    let costs = Costs::new(&[0, 1, 2], &[0, 1, 2], &[0.0, 1.0, 2.0, 5.0, 0.0, 1.0, 10.0, 5.0, 0.0]).unwrap();
    assert_eq!(reloaded(&model).loss(), &Loss::Costs(costs));
    assert_eq!(reloaded(&model).predict(&x).unwrap().labels(), model.predict(&x).unwrap().labels());

    for learner in [Learner::knn(9), Learner::ridge(0.1)] {
        let model = learner.fit(&of_numbers.data(Layout::Rows)).unwrap().with_loss(cost.clone()).unwrap();
        assert_refused(reloaded(&model).predict(&x), &["no code"]);
        assert_eq!(bits(&answers(&reloaded(&model).with_loss(cost.clone()).unwrap(), &x)), bits(&answers(&model, &x)));
    }
}

#[test]
fn neighbours_rows_take_the_room_of_their_own_precision() {
    let narrow = Sample::new(Kind::Classes(2), [500, 200], 0.05, 3);
    let precise = narrow.clone().mapped(|_, x| x / 3.0);
    let stored = narrow.x.concat().iter().filter(|&&x| x != 0.0).count();
    for (sample, layout, room) in [
        (&narrow, Layout::RowsF32, 4 * 100_000),
        (&precise, Layout::Rows, 8 * 100_000),
        (&narrow, Layout::SparseF32, 8 * stored + 4 * 501),
        (&precise, Layout::Sparse, 12 * stored + 4 * 501),
    ] {
        let model = Learner::knn(3).by_distance(true).fit(&sample.data(layout)).unwrap();
        // Beside the rows there are their classes and two priors.
        assert_eq!(Parts::of(&model).arrays.len(), room + 4 * 500 + 16, "{layout:?}");
        let x = laid_out(&Sample::new(sample.kind, [30, 200], 0.05, 4).x, layout);
        assert_eq!(bits(&answers(&reloaded(&model), &x)), bits(&answers(&model, &x)), "{layout:?}");
    }
}

#[test]
fn saving_replaces_a_file_with_an_ordinary_one_and_leaves_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("line.minrisk");
    fs::write(&path, "what was there").unwrap();
    let permissions = fs::metadata(&path).unwrap().permissions();
    line().save(&path).unwrap();
    assert_eq!(fs::metadata(&path).unwrap().permissions(), permissions);
    assert_eq!(fs::read(&path).unwrap(), line().to_bytes());
    assert_eq!(answers(&Model::load(&path).unwrap(), &matrix(&[5.0], 1)), answers(&line(), &matrix(&[5.0], 1)));

    let (inner, absent) = (folder.path().join("inner"), folder.path().join("absent/line.minrisk"));
    fs::create_dir(&inner).unwrap();
    for place in [inner, absent] {
        assert!(matches!(line().save(&place), Err(Error::Io { path, .. }) if path == place));
        assert!(matches!(Model::load(&place), Err(Error::Io { path, .. }) if path == place));
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[cfg(unix)]
#[test]
fn saving_keeps_a_link_and_a_private_file_private() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let [real, link] = ["real", "link"].map(|name| folder.path().join(name));
    fs::write(&real, "old").unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&real, &link).unwrap();
    line().save(&link).unwrap();
    assert!(link.is_symlink() && fs::read(&real).unwrap() == line().to_bytes());
    assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn damaged_cut_foreign_and_newer_files_are_refused() {
    let bytes = line().to_bytes();
    for (at, bit) in (0..bytes.len()).flat_map(|at| (0..8).map(move |bit| (at, bit))) {
        let mut flipped = bytes.clone();
        flipped[at] ^= 1 << bit;
        let words = match at {
            0..8 => "not a minrisk model",
            8..12 if (at, bit) != (8, 0) => "newer",
            _ => "damaged",
        };
        assert_format_error(Model::from_bytes(&flipped), words);
        assert_format_error(Model::from_bytes(&bytes[..at]), if at < 8 { "not a minrisk model" } else { "cut short" });
    }
    assert_format_error(Model::from_bytes(&[&bytes[..], b"\n"].concat()), "past its end");
    let table = tempfile::Builder::new().suffix("table.csv").tempfile().unwrap();
    fs::write(&table, "x,y\n1,2\n2,4\n3,6\n").unwrap();
    assert_format_error(Model::load(&table), "table.csv: this is not a minrisk model");
}

#[test]
fn a_few_bytes_cannot_declare_much_memory() {
    let change = |mut file: Parts, place: &str, change: &dyn Fn(&Value) -> Value| {
        let value = file.header.pointer_mut(place).unwrap();
        *value = change(value);
        file.load()
    };
    let times = |count: usize| move |list: &Value| json!(vec![list[0].clone(); count]);
    let crossed = "/fitted/members/0/features/terms/1/factors";
    assert_format_error(change(written_by_hand(), crossed, &times(100_000)), "past the end");
    let straight = "/fitted/members/0/features/terms/0/factors";
    assert_format_error(change(written_by_hand(), straight, &times(100_000)), "over 16 factors");

    let mut file = written_by_hand();
    let knots = file.floats(&vec![0.0; 16 * 1024]);
    let hats = json!({"source": {"column": 0, "part": {"type": "whole"}},
                      "basis": {"type": "hats", "knots": {"at": knots["at"], "count": 1024}}});
    assert_format_error(change(file, crossed, &|_| json!(vec![hats.clone(); 16])), "features");

    let classes = Parts::of(&Learner::knn(1).fit(&classes(&[1.0, 2.0], &[0, 1])).unwrap());
    assert_format_error(change(classes, "/fitted/labels", &times(10_001)), "over the limit of 10000");

    let sparse = Learner::knn(1).fit(&Sample::new(Kind::Counts, [5, 3], 0.5, 5).data(Layout::Sparse)).unwrap();
    let columns = "/fitted/members/0/predictor/index/points/columns";
    assert_format_error(change(Parts::of(&sparse), columns, &|_| json!(1 << 30)), "over the limit");
}

/// The JSON pointer of every value in `value`.
fn places(value: &Value, place: String, found: &mut Vec<String>) {
    match value {
        Value::Array(list) => {
            list.iter().take(12).enumerate().for_each(|(i, v)| places(v, format!("{place}/{i}"), found))
        }
        Value::Object(fields) => fields.iter().for_each(|(name, v)| places(v, format!("{place}/{name}"), found)),
        _ => {}
    }
    found.push(place);
}

/// Changes one thing, mostly so that the header still parses. `donor` gives values for fields of the same name.
fn mutate(file: &mut Parts, donor: &Parts, random: &mut Random) -> String {
    if random.below(4) == 0 {
        let float = [0.0, -1.0, 0.5, 1e-320, 1e200, f64::MAX, f64::MIN, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
        let (float, integer) =
            (random.pick(&float).to_le_bytes(), random.pick(&[0, 1, 3, 999, u32::MAX]).to_le_bytes());
        let (at, new) = (4 * random.below(file.arrays.len() / 4 - 1), random.pick(&[&float[..], &integer]));
        file.arrays[at..][..new.len()].copy_from_slice(new);
        return format!("byte {at}: {new:?}");
    }
    let [own, mut others] = [&*file, donor].map(|file| {
        let mut found = vec![];
        places(&file.header["fitted"], "/fitted".into(), &mut found);
        [found, vec!["/new_loss".into(), "/new_priors".into()]].concat()
    });
    let place = random.pick(&own);
    others.retain(|other| other.rsplit('/').next() == place.rsplit('/').next());
    let value = file.header.pointer_mut(&place).unwrap();
    match value {
        _ if !others.is_empty() && random.below(3) == 0 => {
            *value = donor.header.pointer(&random.pick(&others)).unwrap().clone()
        }
        Value::Number(number) if number.is_f64() => *value = json!(random.pick(&[0.0, -1.0, 1e-320, 1e300, f64::MIN])),
        Value::Number(number) => {
            let old = number.as_u64().unwrap();
            let near = [old.wrapping_add(1), old.wrapping_sub(1), old.wrapping_add(8), old / 2, old.wrapping_mul(2)];
            let far = [0, 1, (1 << 31) - 1, 1 << 40, 1 << 61, u64::MAX];
            *value = json!(random.pick(&[&near[..], &far].concat()));
        }
        Value::Array(list) if !list.is_empty() => match random.below(3) {
            0 => list.clear(),
            1 => drop(list.remove(random.below(list.len()))),
            _ => list.push(random.pick(list)),
        },
        Value::Bool(flag) => *flag = !*flag,
        _ => *value = Value::Null,
    }
    format!("{place}: {value:.200}")
}

#[test]
fn a_changed_file_with_a_right_checksum_is_refused_or_works() {
    let mut files: Vec<Parts> = searched().iter().map(|(model, _)| Parts::of(model)).collect();
    for (case, layout) in cases().iter().zip([Layout::Rows, Layout::Sparse].into_iter().cycle()) {
        let data = case.sample(80, 6).weighted(&[1.0, 2.0]).data(layout);
        let with_errors = case.learner.clone().standard_errors(true).fit(&data);
        files.push(Parts::of(&with_errors.or_else(|_| case.learner.fit(&data)).unwrap()));
    }
    files.extend(vec![written_by_hand(); 15]);
    files.iter_mut().for_each(|file| file.arrays.extend([0; 256]));
    let (mut random, mut outcomes) = (Random::new(7), [0; 2]);
    for round in 0..12_000 {
        let (mut file, donor) = (files[round % files.len()].clone(), &files[random.below(files.len())]);
        let changes: Vec<String> = (0..1 + round % 3 / 2).map(|_| mutate(&mut file, donor, &mut random)).collect();
        let used = catch_unwind(|| match file.load() {
            Ok(model) => {
                let row = |value: f64| vec![value; model.columns().len()];
                everything(&model, &laid_out(&[0.0, 1.0, 2.0, 70.0].map(row), Layout::Rows));
                everything(&model, &laid_out(&[0.0, 1.0].map(row), Layout::Sparse));
                everything(&model, &laid_out(&[f64::NAN, -1e100].map(row), Layout::Rows));
                1
            }
            Err(Error::Format(_)) => 0,
            Err(other) => panic!("{other:?} is not about the format"),
        });
        outcomes[used.unwrap_or_else(|_| panic!("round {round}: {changes:?}"))] += 1;
    }
    assert!(outcomes.iter().all(|&count| count > 1000), "refused and loaded: {outcomes:?}");
}
