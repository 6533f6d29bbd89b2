//! The user's own types and transforms.

use std::collections::BTreeMap;

use bench_core::{
    Value,
    ndarray::Array1,
    results::{
        Results,
        transform::{Invertible, Transform, from_fn},
    },
};
use serde::{Deserialize, Serialize};

use crate::support::{Scratch, csv};

#[derive(Debug, Serialize, Deserialize)]
enum Model {
    Constant,
    Scaled(f32),
    Pair(i128, Option<char>),
    Tree { children: Vec<Model>, by_depth: BTreeMap<u8, (f64, ())> },
}

#[test]
fn any_serializable_value_comes_back_from_a_journal() {
    let children =
        vec![Model::Constant, Model::Scaled(f32::NAN), Model::Pair(i128::MIN, Some('x'))];
    let by_depth = [(1, (f64::NEG_INFINITY, ())), (2, (-0.0, ()))].into();
    let model = Model::Tree { children, by_depth };
    let line = serde_json::to_string(&Value::from_serialize(&model).unwrap()).unwrap();
    let restored: Model = serde_json::from_str::<Value>(&line).unwrap().deserialize_into().unwrap();
    assert_eq!(format!("{restored:?}"), format!("{model:?}"));
}

#[test]
fn nesting_is_refused_before_a_journal_could_not_hold_it() {
    let nested =
        |depth| (0..depth).fold(serde_json::json!(1), |x, _| serde_json::json!({ "a": x }));
    let line = serde_json::to_string(&Value::from_serialize(&nested(48)).unwrap()).unwrap();
    let in_a_row = format!("{}{line}{}", "[".repeat(20), "]".repeat(20));
    assert!(serde_json::from_str::<Value>(&in_a_row).is_ok());
    let error = Value::from_serialize(&nested(49)).unwrap_err();
    assert!(error.to_string().contains("nested more than 48 levels"), "{error}");
}

#[test]
fn a_chain_carries_an_array_into_a_row_and_back() {
    let as_list = from_fn(|array: &Array1<f64>| Ok(array.to_vec()))
        .with_inverse(|list| Ok(list.clone().into()));
    let negated = from_fn(|x: &f64| Ok(-x)).with_inverse(|x| Ok(-x));
    let chain = as_list.then(negated.each());
    let (scratch, mut rng) = (Scratch::new(), fastrand::Rng::with_seed(7));
    let path = scratch.path("rows.csv");
    for _ in 0..50 {
        let length = rng.usize(..5);
        let number = |_| [f64::INFINITY, -0.0, rng.f64()][rng.usize(..3)];
        let array: Array1<f64> = (0..length).map(number).collect();
        let stored = Value::from_serialize(&chain.apply(&array).unwrap()).unwrap();
        Results::from_columns([("weights", vec![stored])]).unwrap().save(&path).unwrap();
        let table = Results::read(&path).unwrap();
        let restored = table.rows().next().unwrap().restore("weights", &chain).unwrap();
        assert_eq!(restored.map(|x| x.to_bits()), array.map(|x| x.to_bits()));
        assert_eq!(chain.invert(&chain.apply(&array).unwrap()).unwrap(), array);
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Score {
    name: String,
    auc: f64,
}

#[test]
fn tables_go_through_transforms_of_one_record_or_many() {
    let table = csv("name,auc,extra\na,0.5,x\nb,1,y\na,0.75,z\n");
    let scale = |by: f64| move |score: &Score| Ok(Score { auc: score.auc * by, ..score.clone() });
    let doubled = from_fn(scale(2.0)).with_inverse(scale(0.5));
    let expected = csv("name,auc\na,1.0\nb,2.0\na,1.5\n");
    assert_eq!(table.map(&doubled).unwrap(), expected);

    let all = doubled.each();
    assert_eq!(table.transform(&all).unwrap(), expected);
    assert_eq!(expected.invert(&all).unwrap(), csv("name,auc\na,0.5\nb,1.0\na,0.75\n"));

    let product = from_fn(|scores: &Vec<Score>| {
        Ok(BTreeMap::from([("product", scores.iter().map(|score| score.auc).product::<f64>())]))
    });
    let reduced = table.group_by(["name"]).unwrap().reduce(&all.then(product)).unwrap();
    assert_eq!(reduced, csv("name,product\na,1.5\nb,2.0\n"));
}
