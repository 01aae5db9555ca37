//! The synthetic feeds. Sources are independent of each other, so many can share a few bodies.

use std::io::Write;
use std::ops::Range;

use fastrand::Rng;

/// How many different feeds there are of each size.
pub(crate) const VARIETIES: usize = 50;
/// How many entries a feed gains, and loses, when it moves on.
pub(crate) const GAINED: usize = 2;

#[derive(Clone, Copy)]
pub(crate) struct Size {
    pub entries: usize,
    /// Each has about 400 bytes of HTML.
    pub paragraphs: usize,
}

pub(crate) const FULL: Size = Size { entries: 20, paragraphs: 5 };
pub(crate) const SMALL: Size = Size { entries: 2, paragraphs: 1 };

/// A feed, gzipped: as it is at first, and after it has moved on.
pub(crate) fn bodies(size: Size, variety: usize) -> [Vec<u8>; 2] {
    [0, GAINED].map(|first| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
        encoder.write_all(rss(variety, first..first + size.entries, size.paragraphs).as_bytes()).expect("memory");
        encoder.finish().expect("memory")
    })
}

fn rss(variety: usize, numbers: Range<usize>, paragraphs: usize) -> String {
    let item = |number: usize| {
        let random = &mut Rng::with_seed((variety * 1000 + number) as u64);
        let link = format!("https://news{variety}.example/{number}");
        let date = jiff::Timestamp::from_second(1_780_000_000 + number as i64 * 40_000).expect("a time");
        let mut paragraph = |index| {
            let [start, linked, stressed, end] = [25, 3, 2, 22].map(|count| words(random, count));
            format!("<p>{start} <a href=\"/see/{index}\">{linked}</a> <em>{stressed}</em> {end}.</p>")
        };
        let html: String = (0..paragraphs).map(&mut paragraph).collect();
        format!(
            "<item><title>{}</title><link>{link}</link><guid>{link}</guid><pubDate>{}</pubDate>\
             <description><![CDATA[{html}]]></description></item>\n",
            words(random, 7),
            date.strftime("%a, %d %b %Y %H:%M:%S GMT")
        )
    };
    let items: String = numbers.rev().map(item).collect();
    format!(
        "<?xml version=\"1.0\"?>\n<rss version=\"2.0\"><channel><title>News {variety}</title>\n{items}</channel></rss>"
    )
}

/// Words from a vocabulary of 2,000, the first of them far more often, so that the text compresses like prose.
fn words(random: &mut Rng, count: usize) -> String {
    let word = |_| {
        let mut letters = Rng::with_seed((random.f64().powi(3) * 2000.0) as u64);
        (0..letters.usize(2..10)).map(|_| letters.lowercase()).collect::<String>()
    };
    (0..count).map(word).collect::<Vec<_>>().join(" ")
}
