"""The words that shape a rule without being its subject, in English and Chinese.

Entries are separated by spaces; `_` joins the words of a phrase. The longest entry wins.
"""

from __future__ import annotations

NOT = "<not>"  # forbids what follows, or allows it again after another negation
INSTEAD_OF = "<instead of>"  # forbids what follows
RATHER = "<rather>"  # wants what follows
BANNED = "<banned>"  # forbids what came before it in the clause
OUT = "<out>"  # the same, but only after "keep", "leave" or "turn"
WITHOUT = "<without>"
PREFER = "<prefer>"  # "over" or "to" will bring in the loser
REPLACE = "<replace>"  # the loser comes first, then "with", "to" or "for"
MOVED_TO = "<moved to>"  # "from" will bring in the loser
BECOMES = "<becomes>"  # the loser came before it
USE = "<use>"
OVER = "<over>"
TO = "<to>"
FROM = "<from>"
FOR = "<for>"
WITH = "<with>"
WHERE = "<where>"  # opens a phrase that narrows the rule
BEFORE = "<before>"
AFTER = "<after>"
BEFORE_THAT = "<before that>"  # Chinese puts these two after the event
AFTER_THAT = "<after that>"
BREAK = "<break>"
FILLER = "<filler>"

MARKERS = {
    NOT: """not no never nevr nver neve dont dnot dotn donot doesnt didnt cant cannot wont shouldnt mustnt
        neednt isnt arent avoid stop quit skip omit ban forbid disallow refrain neither disable turn_off
        switch_off hide exclude no_more no_longer no_need get_rid_of lay_off stay_away steer_clear leave_out
        leave_off enough_with cut_out cut_the lose_the drop_the forget hate dislike cease nix nobody
        knock_off
        不 不要 别 不用 不许 不准 不得 不能 不可 不可以 不允许 不应 不应该 不必 不需要 无需 无须 禁止 严禁
        禁用 避免 勿 请勿 切勿 停止 不再 杜绝 跳过 省略 忘 忘记 放弃 弃用 关闭 关掉 隐藏 没必要 拒绝
        不要再 别再""",
    INSTEAD_OF: "instead_of rather_than in_place_of as_opposed_to and_not 而不是 而非 不是 代替 替代 取代",
    RATHER: "in_favor_of in_favour_of but but_rather 而是 改用 而要",
    BANNED: """banned forbidden prohibited deprecated disallowed not_allowed off_limits not_permitted
        not_needed not_required not_ok not_okay not_welcome unnecessary optional disabled is_out are_out
        is_off is_gone are_gone is_dead is_wrong is_retired is_obsolete is_history has_to_go 废弃 已弃用""",
    OUT: "out out_of off behind alone",
    WITHOUT: "without unless until till except 除非 未经",
    PREFER: "prefer preferred favor favour choose pick 优先",
    REPLACE: """replace replaced swap swapped switch_from switched_from move_from moved_from migrated_from
        moved_off migrated_off moved_away_from switched_away_from dropped ditch ditched abandoned gave_up
        retired stopped were_off done_with""",
    MOVED_TO: "switch_to switched_to moved_to migrated_to",
    BECOMES: "replaced_by replaced_with superseded_by 换成 替换成 替换为 迁移到 切换到",
    USE: """use uses used using is are its be were_on stick_to stick_with go_with reach_for reaching_for
        rely_on just_use go_over goes_over 用 使用 采用 是""",
    OVER: "over above more_than longer_than bigger_than larger_than",
    TO: "to into onto",
    FROM: "from",
    FOR: "for",
    WITH: "with via as through",
    WHERE: "in inside within on when whenever while if at during against 在 对于",
    BEFORE: "before b4 prior_to ahead_of then 再 然后",
    AFTER: "after once",
    BEFORE_THAT: "前 之前 以前",
    AFTER_THAT: "后 之后",
    BREAK: ", ; . : ! ? ( ) — – 。 because since",
    FILLER: """a an the this that these those it them they their there here i im ive id me my we were weve
        our us you youre your u ur he she was been being am do does did done doing have has had will would
        shall should must can could may might need needs needed ought got get gets and or nor of by so also
        too very really please pls plz kindly thanks thx thank_you ok okay hey again always ever every each
        all everything everywhere anything anywhere anymore only still now already instead actually usage
        go goes going let lets want wants like remember make_sure be_sure ensure sure i_told_you i_said
        as_i_said i_said_before told_you how_many_times have_to_say have_to_tell keep_telling_you
        from_now_on going_forward in_future in_the_future these_days every_time each_time at_all_times
        at_all one_more_time for_the_last_time once_again once_more in_this_project in_this_repo
        in_this_codebase this_project this_repo this_codebase on_this_machine some such than thats what
        which who how explicitly yourself required requires require mandatory allowed fine first about
        enable enabled turn_on btw fyi ffs ugh omg dude seriously obviously nope yes yeah well oh hmm
        reminder note_that important just_a bother feel_free come_with comes_with
        的 了 吗 吧 呢 啊 呀 哦 请 要 都 把 将 给 我 你 我们 咱们 这 那 这个 那个 个 一律 统一 必须 务必
        一定 应该 应 需要 需 得 总是 始终 永远 每次 每个 每 所有 全部 一下 一点 记得 记住 以后 今后 先 时
        时候 里 里面 中 上 做 进行 来 去 就 也 还 和 与 或 及 跟 向 为 成 到 好 完 只 才 任何 一个 一些
        可以 允许 开启 启用 打开 千万 麻烦 直接 项目 本项目 有 作为 被 对 地 着 过 下 内 说过 已经 现在
        一直 随便 擅自 尽量 注意""",
}
