//! Inputs: sound documents that are damaged in a few places, some of them blown up by repeating a part.

use fastrand::Rng;

/// Pieces of the syntaxes that the targets read, with a space between each.
const PIECES: &str = "< > </ /> & &# &#0; &#x110000; &x; \" ' = : ; , . - + / \\ \\u0000 \\ud800 { } [ ] \0 \r \n \t é 語 年 ９ @ \
    % 0 99999999999999999999 -1 1e999 <![CDATA[ ]]> <!-- --> <? <!DOCTYPE[ <item> </item> <entry> <url> <outline> \
    <media:group> <br> <div> </div> <p> <b> <a> <li> <table> <td> <svg> <iframe> <noscript> xmlns='' xml:base='//' \
    http:// https://example.com/ T Z GMT +9999 24:00";
const LONGEST_REPEAT: usize = 128 << 10;

pub(crate) fn input(seeds: &[Vec<u8>], random: &mut Rng) -> Vec<u8> {
    let mut input = seeds[random.usize(..seeds.len())].clone();
    for _ in 0..random.usize(1..6) {
        let at = random.usize(..=input.len());
        let removed = if random.bool() { 0 } else { random.usize(..12) };
        let inserted = match random.u8(..10) {
            0 => vec![random.u8(..); random.usize(1..9)],
            1 | 2 => part(&seeds[random.usize(..seeds.len())], random).to_vec(),
            _ => piece(random).into(),
        };
        input.splice(at..input.len().min(at + removed), inserted);
    }
    // Two repeats multiply each other, as a long base and many links do.
    for _ in 0..[0, 0, 0, 0, 0, 0, 0, 0, 1, 2][random.usize(..10)] {
        let repeated =
            if random.bool() { part(&input, random).to_vec() } else { [piece(random), piece(random)].concat().into() };
        let at = memchr::memmem::find(&input, &repeated).unwrap_or_else(|| random.usize(..=input.len()));
        input.splice(at..at, repeated.repeat(random.usize(..LONGEST_REPEAT) / repeated.len().max(1)));
    }
    input
}

fn piece(random: &mut Rng) -> &'static str {
    random.choice(PIECES.split(' ').collect::<Vec<_>>()).unwrap_or_default()
}

fn part<'a>(bytes: &'a [u8], random: &mut Rng) -> &'a [u8] {
    let rest = &bytes[random.usize(..=bytes.len())..];
    let longest = if random.bool() { 4 } else { 120 };
    &rest[..rest.len().min(random.usize(1..longest))]
}
