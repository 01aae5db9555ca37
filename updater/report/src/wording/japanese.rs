//! The report in Japanese.

use jiff::ZonedDateTime;
use jiff::tz::TimeZone;
use shinchaku_records::{Report, SourceState, State, Why};
use shinchaku_shared::outcome::Reason;

use super::{Wording, is_midnight, unobserved};

pub(super) struct Japanese;

fn day(time: &ZonedDateTime) -> String {
    let weekday =
        ["月", "火", "水", "木", "金", "土", "日"][time.weekday().to_monday_zero_offset().unsigned_abs() as usize];
    format!("{}（{weekday}）", time.strftime("%Y年%-m月%-d日"))
}

fn cause(reason: Reason) -> Option<&'static str> {
    Some(match reason {
        Reason::RobotsDisallowed | Reason::AllSkipped => "robots.txt などで取得が許可されていません",
        Reason::RobotsUnreachable => "robots.txt を確認できません",
        Reason::PrivateAddress => "接続を許可していないアドレスです",
        Reason::HttpStatus => "サイトがエラーを返しています",
        Reason::RateLimited => "サイトからアクセスを制限されています",
        Reason::Challenge => "サイトが自動アクセスを遮断しています",
        Reason::Gone => "ページが削除されています",
        Reason::NotAFeed => "フィードではないページが返されます",
        Reason::Unreadable => "内容を読み取れません",
        Reason::SelectorMissed => "記事の一覧が見つかりません",
        Reason::TooLarge => "データが大きすぎます",
        Reason::TooManyRedirects => "転送が多すぎます",
        Reason::Timeout => "サイトが応答しません",
        Reason::Dns => "ドメイン名を解決できません",
        Reason::Connection => "サイトに接続できません",
        Reason::Tls => "安全な接続を確立できません",
        Reason::Lost | Reason::Internal => "こちらの処理で問題が起きました",
        _ => return None,
    })
}

fn observation(why: &Why) -> String {
    match (unobserved(why), why.sources.len()) {
        (_, 0) => "登録されている情報源がありません".into(),
        (0, _) => "すべての情報源を確認済みです".into(),
        (missed, _) => format!("確認できていない情報源が{missed}件あります"),
    }
}

impl Wording for Japanese {
    fn title(&self, time: &ZonedDateTime) -> String {
        format!("新着レポート {}", day(time))
    }

    fn period(&self, from: &ZonedDateTime, to: &ZonedDateTime) -> String {
        format!("対象期間：{} 〜 {}", from.strftime("%-m月%-d日 %-H:%M"), to.strftime("%-m月%-d日 %-H:%M（%Z）"))
    }

    fn subject(&self, title: &str, stories: u64, why: &Why) -> String {
        let news = if stories == 0 { "該当なし".into() } else { format!("{stories}件") };
        let caveat =
            if why.complete { String::new() } else { format!("（未確認の情報源{}件）", unobserved(why)) };
        format!("{title}：{news}{caveat}")
    }

    fn verdict(&self, report: &Report) -> String {
        let (why, new) = (&report.why, report.new);
        let (total, missed) = (why.sources.len(), unobserved(why));
        let shortfall = format!("情報源{total}件のうち{missed}件を十分に確認できていない");
        let answer = match (new, missed) {
            _ if total == 0 => "この期間に登録されていた情報源はありません。".into(),
            (0, 0) => format!("新着はありません。情報源{total}件をすべて確認しました。"),
            (0, _) => format!("新着は見つかりませんでしたが、{shortfall}ため、「新着なし」とは言い切れません。"),
            (_, 0) => format!("新着は{new}件です。情報源{total}件をすべて確認しました。"),
            _ => format!("新着は{new}件です。{shortfall}ため、ほかにも新着がある可能性があります。"),
        };
        if why.filtered == 0 {
            answer
        } else {
            format!("{answer}フィルターで{}件を除外しました。", why.filtered)
        }
    }

    fn source_state(&self, source: &SourceState, zone: &TimeZone) -> String {
        let since = source.since.map(|since| since.in_zone(zone).strftime("%-m月%-d日 %-H:%M から").to_string());
        let since = since.unwrap_or_default();
        let state = match source.state {
            State::Gap => "巡回の合間に記事が入れ替わり、取りこぼしの可能性があります".into(),
            State::Failed => format!("{since}取得に失敗しています"),
            State::Blocked => format!("{since}取得を見合わせています"),
            State::NotPolled => format!("{since}巡回していない時間があります"),
            State::Doubtful => format!("{since}サイトの新着を正しく追えていない可能性があります"),
            State::New => format!("新着{}件", source.new),
            State::Filtered => format!("新着{}件は、すべてフィルターで除外されました", source.filtered),
            State::Empty => "記事が1件も載っていません".into(),
            State::Quiet => "新着はありません".into(),
        };
        let cause = source.reason.and_then(cause).map(|cause| format!("（{cause}）")).unwrap_or_default();
        format!("{state}{cause}{}", if source.recovered { "。その後、復旧しました" } else { "" })
    }

    fn all_news(&self) -> &'static str {
        "すべての新着"
    }

    fn section_counts(&self, matched: u64, new: u64, why: &Why) -> String {
        let counts = match (matched, new) {
            (_, 0) => "新着はありません。".into(),
            (0, _) => format!("新着{new}件のうち、該当するものはありません。"),
            _ => format!("新着{new}件のうち{matched}件が該当しました。"),
        };
        if matched > 0 && why.complete { counts } else { format!("{counts}{}。", observation(why)) }
    }

    fn date(&self, time: &ZonedDateTime) -> String {
        time.strftime(if is_midnight(time) { "%Y年%-m月%-d日" } else { "%Y年%-m月%-d日 %-H:%M" }).to_string()
    }

    fn untitled(&self) -> &'static str {
        "（無題）"
    }

    fn also(&self) -> &'static str {
        "ほかの掲載元"
    }

    fn more(&self, count: u64) -> String {
        format!("ほか{count}件")
    }

    fn footnotes(&self, report: &Report) -> Vec<String> {
        let notes = [
            (report.unmatched, format!("どのトピックにも該当しない新着{}件は省略しました。", report.unmatched)),
            (report.backlog, format!("情報源の登録時にすでに掲載されていた{}件は含めていません。", report.backlog)),
        ];
        notes.into_iter().filter(|(number, _)| *number > 0).map(|(_, note)| note).collect()
    }
}
