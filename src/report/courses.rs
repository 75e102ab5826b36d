//! Time courses in bounded memory. A sample of the courses is kept, and long curves are downsampled by dividing time
//! into buckets and keeping each bucket's first, last, least and greatest point. No point is interpolated.

use super::layout::{Spread, TimeSlice};

/// The most runs or parameter sets whose courses are kept.
const MAX_COURSES: usize = 100;
/// The fewest time slices in a bucket. A bucket keeps four points, so smaller ones would save little.
const MIN_BUCKET_SIZE: u64 = 8;
const MAX_BUCKETS: u64 = 2048;
/// Whole courses are dropped sooner than leave the others with fewer buckets than this.
const MIN_BUCKETS: u64 = 128;
/// The memory that a curve takes apart from its points, counted in points.
const CURVE_OVERHEAD: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    /// The index of the point's time slice.
    pub slice: u64,
    pub x: f64,
    pub y: f64,
    pub spread: Spread,
}

/// One run, or the statistics of one parameter set.
#[derive(Clone, Default)]
pub struct TimeCourse {
    /// The swept values, and then the run.
    pub key: Vec<f64>,
    /// The label of the parameter set, or an empty string.
    pub label: String,
    pub failed: bool,
    /// The first and the last time slice, as points of value 0, or NaN if the slice is unknown.
    pub first: Point,
    pub last: Point,
    /// The courses with the lowest ranks make up the sample.
    rank: u64,
    /// A curve for each series. In a long table, only zeros that are next to other values are stored.
    curves: Vec<Vec<Point>>,
    /// The series that had a value in the latest time slice.
    present: Vec<u32>,
}

#[derive(Clone)]
pub struct TimeCourses {
    pub kept: Vec<TimeCourse>,
    /// How many courses have begun, kept or not.
    pub seen: u64,
    /// How many time slices make up a bucket.
    bucket_size: u64,
    /// Whether the latest course is in the sample.
    is_keeping: bool,
    max_courses: usize,
    worst_rank: u64,
    points: usize,
    max_points: usize,
}

impl TimeCourses {
    pub fn new(max_points: usize) -> Self {
        Self {
            kept: Vec::new(),
            seen: 0,
            bucket_size: 1,
            is_keeping: false,
            max_courses: MAX_COURSES,
            worst_rank: 0,
            points: 0,
            max_points,
        }
    }

    /// Starts a course. Its rank is a multiple of the golden ratio, which spreads the sample evenly over any number of
    /// courses and does not alias with a grid of parameters.
    pub fn begin(&mut self, key: &[f64], label: &str) {
        let rank = self.seen.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self.seen += 1;
        self.is_keeping = self.kept.len() < self.max_courses || rank < self.worst_rank;
        if self.is_keeping {
            self.kept.push(TimeCourse {
                key: key.to_vec(),
                label: label.to_owned(),
                rank,
                ..TimeCourse::default()
            });
            self.worst_rank = self.worst_rank.max(rank);
        }
        if self.kept.len() > self.max_courses {
            self.drop_worst_course();
        }
    }

    fn drop_worst_course(&mut self) {
        let Some(worst) = (0..self.kept.len()).max_by_key(|&at| self.kept[at].rank) else { return };
        self.is_keeping &= worst + 1 < self.kept.len();
        self.points -= self.kept.remove(worst).curves.iter().map(Vec::len).sum::<usize>();
        self.max_courses = self.kept.len();
        self.worst_rank = self.kept.iter().map(|course| course.rank).max().unwrap_or(0);
    }

    /// Appends a time slice to the latest course. `series` is the number of series so far.
    pub fn add(&mut self, slice: &TimeSlice, series: usize) {
        let Some(course) = self.kept.last_mut().filter(|_| self.is_keeping) else { return };
        let y = if slice.is_unknown { f64::NAN } else { 0.0 };
        let now = Point { slice: slice.index, x: slice.x, y, spread: Spread::default() };
        if slice.index == 0 {
            course.first = now;
        }
        course.failed |= slice.failed;
        course.curves.resize(series, Vec::new());
        for sample in &slice.samples {
            let curve = &mut course.curves[sample.series as usize];
            if slice.index > 0 && curve.last().is_none_or(|last| last.slice < course.last.slice) {
                curve.push(course.last);
                self.points += 1;
            }
            curve.push(Point { y: sample.y, spread: sample.spread, ..now });
        }
        for series in course.present.drain(..) {
            let curve = &mut course.curves[series as usize];
            if curve.last().is_some_and(|last| last.slice < now.slice) {
                curve.push(now);
                self.points += 1;
            }
        }
        course.present.extend(slice.samples.iter().map(|sample| sample.series));
        course.last = now;
        self.points += slice.samples.len();
        if self.memory_in_points(series) > self.max_points {
            self.shrink(series);
        }
    }

    fn memory_in_points(&self, series: usize) -> usize {
        self.points + CURVE_OVERHEAD * series * self.kept.len()
    }

    fn slices(&self) -> u64 {
        self.kept.iter().map(|course| course.last.slice.saturating_add(1)).max().unwrap_or(0)
    }

    fn shrink(&mut self, series: usize) {
        self.downsample_all();
        while self.memory_in_points(series) > self.max_points / 4 * 3 {
            let longer = self.bucket_size.saturating_mul(2).max(MIN_BUCKET_SIZE);
            if self.kept.len() > 1 && self.slices() / longer < MIN_BUCKETS {
                self.drop_worst_course();
            } else if self.bucket_size < self.slices() {
                self.bucket_size = longer;
                self.downsample_all();
            } else {
                break;
            }
        }
    }

    fn downsample_all(&mut self) {
        self.bucket_size = self.bucket_size();
        let curves = self.kept.iter_mut().flat_map(|course| &mut course.curves);
        self.points = 0;
        for curve in curves {
            if self.bucket_size > 1 {
                *curve = downsample(curve, self.bucket_size);
            }
            self.points += curve.len();
        }
    }

    /// How many time slices make up a bucket; 1 if the curves are not downsampled.
    pub fn bucket_size(&self) -> u64 {
        let needed = self.slices().div_ceil(MAX_BUCKETS).next_power_of_two();
        if needed > MIN_BUCKET_SIZE { self.bucket_size.max(needed) } else { self.bucket_size }
    }

    /// One series over the whole of a course, with zeros where a long table has no rows.
    pub fn curve(&self, course: &TimeCourse, series: usize) -> Vec<Point> {
        if course.failed {
            return [course.first, course.last].map(|end| Point { y: f64::NAN, ..end }).to_vec();
        }
        let mut curve = downsample(course.curves.get(series).map_or(&[], Vec::as_slice), self.bucket_size());
        if curve.first().is_none_or(|first| first.slice > course.first.slice) {
            curve.insert(0, course.first);
        }
        if curve.last().is_some_and(|last| last.slice < course.last.slice) {
            curve.push(course.last);
        }
        curve
    }
}

/// Keeps each bucket's first, last, least and greatest point, and its first value that is not finite.
fn downsample(curve: &[Point], bucket_size: u64) -> Vec<Point> {
    let mut kept = Vec::new();
    for points in curve.chunk_by(|a, b| a.slice / bucket_size == b.slice / bucket_size) {
        if points.len() <= 2 {
            kept.extend(points);
            continue;
        }
        let finite = || (0..points.len()).filter(|&at| points[at].y.is_finite());
        let by_value = |&a: &usize, &b: &usize| points[a].y.total_cmp(&points[b].y);
        let broken = points.iter().position(|point| !point.y.is_finite());
        let mut places =
            [Some(0), Some(points.len() - 1), finite().min_by(by_value), finite().max_by(by_value), broken];
        places.sort_unstable();
        kept.extend(places.chunk_by(|a, b| a == b).filter_map(|same| same[0]).map(|at| points[at]));
    }
    kept
}
