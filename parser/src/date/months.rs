//! The names of the months.

use std::collections::HashMap;
use std::sync::LazyLock;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Without accents, and in the cases in which dates put them. English, German, French, Spanish, Italian, Portuguese,
/// Dutch, the Nordic languages, Polish, Czech, Hungarian, Romanian, Turkish, Greek, Russian and Ukrainian.
const NAMES: [&str; 12] = [
    "january januar janner jaenner janvier enero gennaio janeiro januari tammikuuta stycznia styczen ledna leden \
     ianuarie ocak ιανουαριου ιανουαριος января январь січня",
    "february februar fevrier febrero febbraio fevereiro februari helmikuuta lutego luty unora unor februarie subat \
     φεβρουαριου φεβρουαριος февраля февраль лютого",
    "march marz maerz mrz mars marzo marco maart mrt marts maaliskuuta marca marzec brezna brezen marcius martie \
     μαρτιου μαρτιος марта март березня",
    "april avril abril aprile huhtikuuta kwietnia kwiecien dubna duben aprilis aprilie nisan απριλιου απριλιος апреля \
     апрель квітня",
    "may mai mayo maggio maio mei maj toukokuuta maja kvetna kveten majus mayıs μαιου μαιος мая маи травня",
    "june juni juin junio giugno junho kesakuuta czerwca czerwiec cervna cerven junius iunie haziran ιουνιου ιουνιος \
     июня июнь червня",
    "july juli juillet julio luglio julho heinakuuta lipca lipiec cervence cervenec julius iulie temmuz ιουλιου \
     ιουλιος июля июль липня",
    "august aout agosto augustus augusti elokuuta sierpnia sierpien srpna srpen augusztus agustos αυγουστου αυγουστος \
     августа август серпня",
    "september septembre septiembre setiembre settembre setembro syyskuuta wrzesnia wrzesien zari szeptember \
     septembrie eylul σεπτεμβριου σεπτεμβριος сентября сентябрь вересня",
    "october oktober octobre octubre ottobre outubro lokakuuta pazdziernika pazdziernik rijna rijen octombrie ekim \
     οκτωβριου οκτωβριος октября октябрь жовтня",
    "november novembre noviembre novembro marraskuuta listopada listopadu noiembrie kasım νοεμβριου νοεμβριος ноября \
     ноябрь листопада",
    "december dezember decembre diciembre dicembre dezembro desember joulukuuta grudnia grudzien prosince prosinec \
     decembrie aralık δεκεμβριου δεκεμβριος декабря декабрь грудня",
];

/// Every name, and every start of one from three letters on. A start that two months share has no month.
static SPELLINGS: LazyLock<HashMap<&str, Option<i8>>> = LazyLock::new(|| {
    let names = || (1..).zip(NAMES).flat_map(|(month, names)| names.split(' ').map(move |name| (name, month)));
    let mut spellings = HashMap::new();
    for (name, month) in names() {
        for (end, _) in name.char_indices().skip(3) {
            let known = spellings.entry(&name[..end]).or_insert(Some(month));
            *known = known.filter(|known| *known == month);
        }
    }
    spellings.extend(names().chain([("mar", 3)]).map(|(name, month)| (name, Some(month))));
    spellings
});

/// The month, from 1, that a lower-case word names or abbreviates.
pub(super) fn number(word: &str) -> Option<i8> {
    let plain: String = word.nfd().filter(|letter| !is_combining_mark(*letter)).collect();
    *SPELLINGS.get(plain.as_str())?
}
