"""The words that shape a rule, mean the same, add little, or exclude each other, in English and Chinese."""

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

# The first word of a line stands for the rest.
SYNONYMS = """
pr prs pull_request merge_request mr
database db dbs 数据库
javascript js
typescript ts
python py
postgres postgresql pg
kubernetes k8s
node nodejs node.js
tofu opentofu
rg ripgrep
repo repository 仓库
config configuration configure 配置
doc docs documentation document 文档
docstring doc_comment
dependency dep deps package library lib 依赖 库 包
directory dir folder 目录 文件夹
env environment 环境
variable var vars 变量
function func fn method 函数 方法
parameter param argument arg 参数
character char 字符
error exception 异常 错误 报错
swallow suppress silence silently_ignore ignore 忽略 吞 吞掉
ask tell told say_so confirm confirmation permission approval approve check_with 问 询问 确认 同意
reply answer respond response talk speak 回答 回复 交流
short brief concise terse succinct 简洁 简短 简练 精简
long verbose lengthy detailed wordy 详细 冗长
small tiny 小
large big huge 大
max maximum under below less_than fewer_than shorter_than up_to at_most no_more_than
max or_fewer or_less limit cap no_longer_than
max 最多 不超过 不要超过 不能超过 不得超过 上限 以内
min minimum at_least or_more 至少
edit modify change touch alter 修改 改 改动 更改 编辑
delete remove erase strip drop clean_up 删除 删 删掉 移除 去掉
summary summarize recap 总结
plan approach outline 计划 方案
top beginning 顶部 开头
alongside next_to beside colocate co_locate
end bottom 末尾 结尾
hint annotation annotate 注解 标注
type 类型
test spec 测试
unit_test unittests 单元测试 单测
commit git_commit check_in 提交
push git_push 推送
merge 合并
branch 分支
main main_branch 主分支 主干
master master_branch
comment 注释
log logger logging 日志
print 打印
secret credential api_key 密钥
password 密码
hardcode hard_code 硬编码 写死
indent indentation 缩进
tab 制表符
space 空格
semicolon 分号
quote 引号
single 单
double 双
english 英文 英语
chinese 中文 汉语
british uk
american
emoji emoticon 表情 表情符号
endpoint route 接口
paginate pagination 分页
install 安装
format formatter 格式化
lint linter
backup back_up 备份
production prod 生产 线上
development dev 开发
deploy 部署
automatic automatically auto 自动 自己
manual manually by_hand 手动
image picture img 图片
coauthor co_author co_authored
parameterized bound_parameter prepared_statement bind_parameter 参数化
early_return guard_clause return_early
conditional ifs
mock 模拟
file module
real actual 真实
second sec 秒
minute 分钟
timeout time_out 超时
port 端口
component 组件
message msg 信息 消息
backward back_compat
compatible compatibility compat 兼容
lowercase lower_case 小写
uppercase upper_case all_caps 大写
camelcase camel_case 驼峰 小驼峰
snakecase snake_case 下划线
kebabcase kebab_case
pascalcase pascal_case 大驼峰
frontend front_end 前端
backend back_end 后端
async asynchronous 异步
sync synchronous 同步
different 不同
together at_once all_at_once
separate separately one_at_a_time one_by_one
upper 上面 上方
lower 下面 下方
local 本地
newline new_line
temporary temp tmp 临时
myself let_me ill 我来 我自己
apologize apology sorry say_sorry 道歉
descriptive meaningful clear self_explanatory 有意义
lockfile lock_file 锁文件
changelog change_log release_note 更新日志
filename file_name
typesafe type_safe
typecheck type_check
timezone time_zone 时区
e2e end_to_end
update up_to_date refresh 更新
validate validation verify 校验 验证
explain explanation describe description 解释 说明
guess assume speculate 猜 猜测
duplicate duplication copy_paste repeat 重复
unused dead
unrelated irrelevant 无关
generated autogenerated auto_generated
wildcard star_import
forcepush force_push 强推
global global_variable 全局 全局变量
magic magic_number numeric_literal 魔法值 魔法数字
await async_await
todo fixme todo_comment
ticket issue 工单
request req 请求
id identifier
application app
authentication auth 鉴权
money monetary amount price 金额
timestamp 时间戳
migration 迁移
transaction 事务
cache 缓存
index indices 索引
query 查询
table 表
column 列
field 字段
class 类
loop 循环
user 用户
encrypt 加密
review 评审 审查
refactor 重构
release 发版 发布
retry 重试
import 导入
export 导出
strict 严格
singular 单数
plural 复数
absolute 绝对
relative 相对
path 路径
2 two 两
3 three 三
4 four 四
5 five 五
8 eight 八
10 ten 十
"""

# A rule says the same with or without these verbs, but not with a verb from another line.
LIGHT_VERBS = """
run call execute invoke 运行 跑 执行 调用
write written wrote add create include contain give carry 写 编写 书写 加 添加 加上 创建 新建 带 带上
show open 显示
finish
"""

# These verbs go with any other.
PLACING_VERBS = """put place keep kept leave left store save live belong stay turn switch
    放 放在 放到 保持 保留 保存 存 存储"""

# These add nothing.
PADDING = """make set follow apply start pass hit handle manage management manager build send say
    statement entry mode style thing stuff way just directly proper properly straight syntax convention
    framework trailer based try suite 语句 风格 管理 设置 设 方式 处理 一遍 构建 格式 模式"""

# These may be left out, but one does not stand for another.
WEAK = """code file name line project new any time work plain raw simple own existing default command tool
    source value version text full whole entire language block one task job
    代码 文件 命名 名 返回 新 版本 工具 命令 默认"""

# One of these is enough to turn a rule around, so it is never waved through as extra detail.
QUALIFIERS = """non anti un zero nothing none few fewer less more rarely seldom sparingly sometimes
    minimal last later
    afterwards outside away separate myself ask real delete reject refuse prevent revert undo bad wrong
    harmful discouraged pointless unwanted old legacy 少 非 无 没 未 否 免 反 外"""

# Reading drops these words, yet two rules are not the same if each has a different one of a pair.
SHADES = (
    ("all every everything everywhere always each", "some any only sometimes"),
    ("i me 我", "you yourself 你"),
)

# Asking for one member of a line rules out the others, all else being equal.
RIVALS = """
npm pnpm yarn bun
pip uv poetry pipenv conda pdm hatch
maven gradle bazel sbt ant mvn
cmake meson bazel
webpack vite rollup esbuild parcel turbopack rspack
jest vitest mocha jasmine ava
pytest unittest nose
junit testng spock
rspec minitest
playwright cypress selenium puppeteer
mypy pyright pyre pytype ty
black ruff yapf autopep8
flake8 ruff pylint
prettier biome dprint
eslint biome oxlint tslint
prisma drizzle typeorm sequelize knex kysely
sqlalchemy peewee tortoise sqlmodel
mybatis jpa hibernate jooq
flyway liquibase
postgres mysql sqlite mariadb mongodb oracle dynamodb
redis memcached
kafka rabbitmq sqs nats rocketmq pulsar
celery rq dramatiq
react vue svelte angular solid
redux zustand mobx jotai recoil
pinia vuex
tailwind bootstrap sass scss styled emotion
django flask fastapi
express fastify koa hono nestjs
gin echo fiber chi
axios fetch ky
requests httpx aiohttp urllib
moment dayjs luxon fns
pandas polars
pytorch tensorflow jax
matplotlib plotly seaborn altair
argparse click typer
pydantic dataclass attrs
zod yup joi valibot
jackson gson fastjson
docker podman
terraform tofu pulumi cloudformation cdk
helm kustomize
aws gcp azure
vercel netlify heroku cloudflare
jenkins circleci travis
github gitlab bitbucket
nginx apache caddy traefik
sphinx mkdocs docusaurus
google numpy sphinx
rest graphql grpc
json yaml toml xml ini
csv parquet
markdown rst restructuredtext asciidoc
png jpeg webp svg avif
bash zsh fish powershell sh
javascript typescript
java kotlin
python golang rust ruby
esm commonjs
mit gpl apache bsd
rg grep
rebase merge squash
main master develop trunk
tab space
single double
lf crlf
camelcase snakecase kebabcase pascalcase
lowercase uppercase
singular plural
british american
english chinese spanish french german japanese portuguese korean russian
utc local
metric imperial
px rem em
absolute relative
async sync
automatic manual
short long
small large
top end
light dark
formal casual informal
imperative past present
active passive
public private
ascending descending
soft hard
uuid integer ulid
named default
pin range latest
true false
alongside separate together
upper lower
same next
more less fewer
多 少
info debug warn
second minute hour
es5 es6 es2015 es2017 es2020 es2022 esnext
inline external
increase decrease
http https
up down
max min
mock real
alpine debian ubuntu distroless
apt brew nix
nvm fnm volta asdf mise
"""

# A number after one of these names a thing. After any other word it is a setting.
LABELS = """rule item ticket issue bug pr number step case module service component feature table task
    note lesson correction file batch customer tenant team widget thing entry job worker 规则 第 模块"""

# The words that shape a rule without being its subject, in English and Chinese.
# Entries are separated by spaces; `_` joins the words of a phrase. The longest entry wins.


# Words that mean the same, words that add little, and choices that exclude each other.
# One set to a line; `_` joins the words of a phrase. English words match in any inflection.
