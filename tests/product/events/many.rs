//! Models with so many events that they become tables, against the events' times in closed form.

use std::f64::consts::PI;

use crate::support::cost::Cost;
use crate::support::{Event, Model, Scratch, when};

/// The assignment of event `i`, after which `h` depends on every execution so far and on their order.
fn hash(i: usize) -> String {
    format!("(rem (plus (times 3 h) {i}) 1000003)")
}

/// `h` at `time`, from each execution's time and then its rank among those at that time.
fn hash_at(executions: &[(f64, f64, usize)], time: f64) -> f64 {
    let mut done = Vec::from_iter(executions.iter().filter(|execution| execution.0 <= time));
    done.sort_by(|a, b| a.partial_cmp(b).unwrap());
    done.iter().fold(0, |h, execution| (3 * h + execution.2) % 1_000_003) as f64
}

#[test]
fn hundreds_of_timed_events_of_several_shapes_are_executed_in_order() {
    const PERIOD: f64 = 0.75;
    let mut model = Model::default().parameter("h", 0.0).parameter("period", 1.0).parameter("off", 0.0);
    let mut executions = Vec::new();
    for i in 0..600 {
        // Many events share each of these times, and the file's order is not theirs.
        let (at, wait) = ((i * 37 % 101) as f64 / 4.0 + 0.25, (i * 53 % 41) as f64 / 2.0);
        let (delay, priority, stop) = (wait.to_string(), (i + 1).to_string(), at + 3.125);
        let window = format!("(and (geq time {at}) (lt time {stop}))");
        // Those with a priority come first, and the others in the order in which they were triggered.
        let (trigger, event, times, rank) = match i % 7 {
            0 => (format!("(geq time {at})"), Event::default(), vec![at], at),
            1 => {
                (format!("(geq time (times {at} period))"), Event::default(), vec![at * PERIOD], at * PERIOD)
            }
            2 => (window, Event { delay: &delay, ..Event::default() }, vec![at + wait], at),
            3 => {
                let times = Vec::from_iter((at + wait < stop).then_some(at + wait));
                (window, Event { delay: &delay, lapses: true, ..Event::default() }, times, at)
            }
            4 => (
                format!("(eq time {at})"),
                Event { priority: &priority, ..Event::default() },
                vec![at],
                -1.0 - i as f64,
            ),
            5 => (format!("(not {window})"), Event { initially: true, ..Event::default() }, vec![stop], stop),
            _ if i < 20 => (format!("(gt (times {i} off) time)"), Event::default(), vec![], at),
            _ => (
                format!("(leq {at} time)"),
                Event { delay: "period", ..Event::default() },
                vec![at + PERIOD],
                at,
            ),
        };
        let (id, value) = (format!("e{i}"), hash(i));
        model = model.event(Event {
            id: &id,
            trigger: &trigger,
            late_values: true,
            sets: &[("h", &value)],
            ..event
        });
        executions.extend(times.into_iter().map(|time| (time, rank, i)));
    }
    let scratch = Scratch::with(model.xml());
    let options = format!("--end 50 --steps 100 --select h --sweep period={PERIOD}:{PERIOD}:1");
    for output in [scratch.quick_ode(&options), scratch.quick_ssa(&options)] {
        output.table().assert_follows("h", 0.0, |time| hash_at(&executions, time));
    }
}

#[test]
fn hundreds_of_thresholds_on_oscillating_states_fire_at_every_crossing() {
    let mut model = (Model::default().parameter("h", 0.0).size(2.0))
        .integrated("a", 0.0, "(cos time)")
        .integrated("b", 0.0, "(times 2 (cos time))")
        .rule("half", "(divide b cell)")
        .rule("long", "(plus (times 0.25 b) (times 0.25 a) (times 0.5 (divide half 2)))");
    let mut executions = Vec::new();
    for i in 0..200 {
        let level = (i * 37 % 200) as f64 / 105.0 - 0.9475;
        // Each of these is the sine of the time, with `b` twice that.
        let (key, scale) = [("a", 1.0), ("b", 2.0), ("half", 1.0), ("long", 1.0)][i % 4];
        let (comparison, phase) = if i % 3 == 0 { ("lt", PI - level.asin()) } else { ("gt", level.asin()) };
        let (id, trigger, value) =
            (format!("e{i}"), format!("({comparison} {key} {})", scale * level), hash(i));
        model = model.event(Event { initially: true, ..when(&id, &trigger, &[("h", &value)]) });
        let times = (0..3).map(|turn| phase + 2.0 * PI * f64::from(turn));
        executions.extend(times.filter(|&time| time > 0.0).map(|time| (time, 0.0, i)));
    }
    let table = model.quick_ode("--end 11 --steps 2 --select h").table();
    table.assert_follows("h", 0.0, |time| hash_at(&executions, time));
}

/// How much code a model has, and how often its run evaluates a trigger or the bounds on some.
fn code_and_evaluations(key: &str, events: usize) -> (usize, usize) {
    let model = Model::default().parameter("n", 0.0).integrated("s", 0.0, "(plus 1 (times 0 s))");
    let model = (0..events).fold(model, |model, i| {
        model.event(when(&format!("e{i}"), &format!("(geq {key} {i}.5)"), &[("n", &format!("(plus n {i})"))]))
    });
    let cost = Cost::of(&model, "ode", &["trigger"], &format!("--end {events} --steps 1 --select n"));
    assert_eq!(cost.table.last("n"), (events * (events - 1) / 2) as f64);
    (cost.code_bytes, cost.evaluations)
}

#[test]
fn ten_times_the_events_take_no_more_code_and_about_ten_times_the_work() {
    for key in ["time", "s"] {
        let [few, many] = [150, 1500].map(|events| code_and_evaluations(key, events));
        assert!(
            many.0 < few.0 * 101 / 100 && few.1 > 1500 && many.1 < 20 * few.1,
            "{key}: {few:?} and {many:?}"
        );
    }
}

#[test]
#[ignore = "slow"]
fn events_on_their_own_variables_on_one_count_and_at_one_instant_take_work_in_step_with_their_number() {
    let cost = |method: &str, count: usize| {
        let model = Model::default().parameter("h", 0.0).parameter("links", 0.0).parameter("passed", 0.0);
        let mut model = model.species("A", 0.0).reaction("make", "-> A", &(count as f64 / 3.001).to_string());
        let mut executions = Vec::new();
        for i in (0..count).rev() {
            // Each link of a chain waits for the one before it, and then for its own time.
            let (own, next) = (format!("p{i}"), format!("p{}", (i + 1) % count));
            let trigger = format!("(and (gt {own} 0.5) (geq time {}))", (i + 1) as f64 / count as f64);
            let sets = [(&next[..], "1"), ("links", "(plus links 1)")];
            model =
                model.parameter(&own, f64::from(i == 0)).event(when(&format!("link{i}"), &trigger, &sets));

            let (id, level) = (format!("level{i}"), format!("(geq A {})", i + 1));
            model = model
                .event(Event { late_values: true, ..when(&id, &level, &[("passed", "(plus passed 1)")]) });

            let (id, rank, value) = (format!("rank{i}"), i * 37 % count, hash(i));
            let (priority, sets) = (&rank.to_string(), [("h", &value[..])]);
            model = model.event(Event { priority, late_values: true, ..when(&id, "(geq time 1.5)", &sets) });
            executions.push((1.5, -(rank as f64), i));
        }
        let cost = Cost::of(
            &model,
            method,
            &["trigger", "priority"],
            "--end 2 --steps 8 --select h,links,passed,A,p1",
        );
        cost.table.assert_follows("h", 0.0, |time| hash_at(&executions, time));
        cost.table.assert_follows("links", 0.0, |time| time.min(1.0) * count as f64);
        cost.table.assert_follows("p1", 0.0, |time| f64::from(time > 0.0));
        assert_eq!(
            cost.table.column("passed"),
            Vec::from_iter(cost.table.column("A").iter().map(|a| a.floor()))
        );
        (cost.code_bytes, cost.evaluations)
    };
    for method in ["ode", "ssa", "rssa"] {
        let [few, many] = [260, 1040].map(|count| cost(method, count));
        assert!(many.0 < few.0 && many.1 < 6 * few.1, "{method}: {few:?} and {many:?}");
    }
}

#[test]
fn many_events_at_one_instant_follow_fixed_and_changing_priorities_and_tie_fairly() {
    const COUNT: usize = 120;
    // Each event from 80 on is triggered by the execution of the one 40 before it. Event 5 cancels event 3.
    let priority = |i: usize, h: usize| match i % 4 {
        0 => None,
        1 => Some((h % 97) as f64 + i as f64 / 1000.0 + 0.0005),
        _ => Some((i * 53 % COUNT) as f64),
    };
    let mut model = Model::default().parameter("h", 0.0).parameter("first", -1.0);
    for i in 0..COUNT {
        let trigger = match i {
            3 => "(and (geq time 1) (lt done5 1))".to_owned(),
            ..80 => "(geq time 1)".to_owned(),
            _ => format!("(gt done{} 0)", i - 40),
        };
        let formula = match (i % 4, priority(i, 0)) {
            (1, Some(offset)) => format!("(plus (rem h 97) {offset})"),
            (_, fixed) => fixed.map_or(String::new(), |fixed| fixed.to_string()),
        };
        let (id, done, value) = (format!("e{i}"), format!("done{i}"), hash(i));
        let sets = [("h", &value[..]), (&done[..], "1")];
        let event =
            Event { priority: &formula, late_values: true, lapses: true, ..when(&id, &trigger, &sets) };
        model = model.parameter(&done, 0.0).event(event);
    }
    let (mut due, mut h) = (Vec::from_iter(0..80), 0);
    while !due.is_empty() {
        let is_later = |best, next| priority(due[next], h) > priority(due[best], h);
        let i =
            due.remove((0..due.len()).fold(0, |best, next| if is_later(best, next) { next } else { best }));
        h = (3 * h + i) % 1_000_003;
        due.retain(|&other| (i, other) != (5, 3));
        due.extend((40..80).contains(&i).then_some(i + 40));
    }
    // Of 40 events that tie, the last ten have a priority that could change.
    for i in 0..40 {
        let (id, value) =
            (format!("tie{i}"), format!("(piecewise (piece {i} (lt first 0)) (otherwise first))"));
        let (priority, sets) = (if i < 30 { "1" } else { "done0" }, [("first", &value[..])]);
        model = model.event(Event { priority, late_values: true, ..when(&id, "(geq time 2)", &sets) });
    }
    let table = model.quick_ssa("--end 2 --steps 1 --select h,first --runs 800 --each").table();
    let ends = |name| Vec::from_iter(table.column(name).into_iter().skip(1).step_by(2));
    assert!(ends("h").iter().all(|&found| found == h as f64));
    let counts = (0..40).map(|i| ends("first").iter().filter(|&&first| first == f64::from(i)).count() as f64);
    // The 99.99% point of chi-squared with 39 degrees of freedom is 80.6.
    assert!(counts.map(|count| (count - 20.0).powi(2) / 20.0).sum::<f64>() < 80.6);
}
